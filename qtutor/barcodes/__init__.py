"""Telling related barcodes from unrelated ones. Import the names from ``qtutor``.

Read the files in this order. The chapter that teaches each is in brackets.

- ``phase_states``: a barcode as a quantum state (phase-encoding).
- ``forrelation``: the number Φ, and its circuit (forrelation, direct-circuit).
- ``pairs``: what every classifier here shares: padding, labels and prediction.
- ``thresholds``: a threshold on Φ, measured or computed (direct-circuit, advantage).
- ``pool``: the ten observables, and their closed forms (symmetry).
- ``eigenbases``: an operator as some gates and a list of eigenvalues (swap-circuit).
- ``circuits``: load a pair, evolve it and measure it (swap-circuit).
- ``measuring``: from an observable to an experiment with shots (swap-circuit).
- ``features``: ``pool_features``, for the pool or observables of your own (symmetry).
- ``measurement_qnn``: LASSO on those features (two-qnns).
- ``evolution``: a trainable circuit, simulated in torch (gradients).
- ``unitary_qnn``: training its angles (two-qnns).
- ``networks``: the dense and the convolutional network (classical-rivals).
- ``siamese``: training them to tell pairs apart (classical-rivals).
- ``rules``: Φ of barcodes that are too long to store (rules).
- ``sampling``: an estimate of Φ from about √N pixels (hidden).

They build on ``qtutor.walsh`` (patterns), ``qtutor.loading`` (loader) and
``qtutor.symmetry``.
"""
