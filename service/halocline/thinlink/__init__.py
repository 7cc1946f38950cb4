"""The low-bandwidth link: contacts summarised aboard, and the packets that carry them."""
