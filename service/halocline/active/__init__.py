"""Active sonar: echoes, tracked in bearing and range."""
