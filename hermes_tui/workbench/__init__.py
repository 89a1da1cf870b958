"""The use cases: fetch, call the engine, return a result."""
