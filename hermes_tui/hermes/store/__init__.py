"""Reads state.db. Every query goes through `connection.Store`, which keeps Hermes safe from us."""
