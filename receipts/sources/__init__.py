"""Find sources and their true dates, and search them behind the date gate."""
