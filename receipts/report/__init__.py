"""Terminal, HTML and exports."""
