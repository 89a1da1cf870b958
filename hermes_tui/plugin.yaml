name: hermes-tui
version: "0.2.0"
kind: standalone
description: Audits compaction, keeps the user's rules, and prunes tool output.
