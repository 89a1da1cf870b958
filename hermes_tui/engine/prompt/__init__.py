"""What a request is made of, and what each part costs."""
