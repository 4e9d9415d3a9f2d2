"""Speed beside other libraries, and at scale. Run with `make bench`."""
