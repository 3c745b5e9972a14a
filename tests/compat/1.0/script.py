"""A script of release 1.0. Its argument is the back end."""

import sys
from pathlib import Path

import numpy as np

import poisson

backend = sys.argv[1]

field, report = poisson.solve(Path(__file__).with_name("electrode.cfg"), backend=backend)
assert field.shape == (16, 6, 4) and report.size == (4, 6, 16)
assert report.ok and report.error.max < 1e-8 and abs(report.inflow["slab"] - 9) < 1e-8

y, x = np.mgrid[0:1:7j, 0:1:11j]
saddle = x**3 - y**2
source = 2 - 6 * x
solution = poisson.solve(
    source=source, boundary=saddle, method="multigrid", tolerance=1e-12, backend=backend
)
assert solution.report.status == "converged" and solution.report.seconds.solve > 0
assert abs(solution.field - saddle).max() < 1e-9

with poisson.Simulation(source=source, kernel={"backend": backend}) as simulation:
    simulation["solver.tolerance"] = 1e-12
    simulation.solve(boundary={"all": "x^3 - y^2", "x_max": saddle[:, -1]})
    assert abs(simulation.field() - saddle).max() < 1e-9
    simulation.solve(warm_start=True, source=0, boundary={"all": 5, "x_max": 5})
    assert abs(simulation.field(out=np.empty(simulation.grid.shape)) - 5).max() < 1e-9
    simulation.initialise()
    assert simulation.advance(3).iterations == 3
    try:
        simulation.update(method="guessing")
    except poisson.InputError as error:
        assert "solver.method" in str(error)
        print("all is well")
