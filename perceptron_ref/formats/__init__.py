"""Input and output formats. They contain no learning rule."""
