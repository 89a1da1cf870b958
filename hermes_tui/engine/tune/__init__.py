"""Replays conversations under other settings of Hermes, and proposes those that pay."""
