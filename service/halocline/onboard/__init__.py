"""`halocline listen`: the front end run aboard, its outbox, and delivery to a service."""
