"""OpenMM: ten steps of a 3 nm box of water, with particle-mesh Ewald."""

import time

import harness
import openmm
from openmm import app, unit

field = app.ForceField("tip3p.xml")
box = app.Modeller(app.Topology(), [])
box.addSolvent(field, boxSize=openmm.Vec3(3, 3, 3))
system = field.createSystem(box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9)
integrator = openmm.VerletIntegrator(0.001)
platform = openmm.Platform.getPlatformByName("OpenCL" if harness.USES_OPENCL else "CPU")

start = time.perf_counter()
context = openmm.Context(system, integrator, platform)
context.setPositions(box.positions)


def advance() -> list[float]:
    integrator.step(10)
    state = context.getState(getEnergy=True)
    energies = state.getPotentialEnergy(), state.getKineticEnergy()
    return [energy.value_in_unit(unit.kilojoule_per_mole) for energy in energies]


figures = advance()
harness.report(time.perf_counter() - start, harness.running_times([advance])[0], figures)
