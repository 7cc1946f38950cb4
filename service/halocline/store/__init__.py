"""What is kept on disk: recordings and history."""
