"""Put numbers into words and formats: terminal, Markdown, CSV and HTML."""
