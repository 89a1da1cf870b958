"""The memories of the Mnemosyne provider: listing them, and changing them through its own API."""
