"""The evidence that fusion works: the paper's experiments and whole missions, simulated from seeds."""
