"""The web console: its files, and the sessions with which it calls the API."""
