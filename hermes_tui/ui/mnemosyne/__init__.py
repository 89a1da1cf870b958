"""The Mnemosyne screen, which the Memory pane opens."""
