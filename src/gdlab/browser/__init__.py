"""The Python that the site's pages call, in a worker of the reader's browser."""
