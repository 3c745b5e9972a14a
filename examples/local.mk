# Example programs and plugins.
