"""Classification of one audio file, and its plot."""
