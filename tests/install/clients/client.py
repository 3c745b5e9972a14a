"""Prints the middle of the solution for a unit source on 5 by 5 points."""

import poisson

print(poisson.solve("problem.cfg").field[2, 2])
