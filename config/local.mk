# Example problems.
