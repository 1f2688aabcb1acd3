"""Graph states, their codes, and the classifier that loads rows on to them.

Read the files in this order. With the chapter *graph-states*:

- ``qubits.py``: from a NetworkX graph to numbered qubits.
- ``states.py``: a graph state's circuit and amplitudes, and the overlap of two.
- ``quadratic.py``: the sum of signs behind overlaps. The chapter *rules* uses it too.

With *codes* and *nested-graphs*:

- ``nesting.py``: graphs of graphs.
- ``codes.py``: a graph's stabiliser code, as linear algebra mod 2.
- ``distance.py``: the Brouwer–Zimmermann search for its distance.

With *edges* and *graph-classifier*:

- ``encoding.py``: data on vertices and edges, as amplitudes and as a circuit.
- ``kernel.py``: the fidelities of those states, and their means over a class.
- ``classifier.py``: the classifier.
- ``defaults.py``: the graph and the angles that it chooses when given none.
"""

from .encoding import data_states

__all__ = ["data_states"]
