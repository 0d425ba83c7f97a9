"""The routes, one module for each topic. A module here is found by itself."""
