"""The words by which each language marks a rule, a request, a question or small talk."""
