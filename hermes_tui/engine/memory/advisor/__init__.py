"""Points out memory entries that are probably not worth their space. It only advises."""
