"""What builds and tests the book. It may import the rest of `hdreg`, never the reverse."""
