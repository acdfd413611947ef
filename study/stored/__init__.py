"""A topic's graphs, runs, profiles and classifications, into the database and back out of it."""
