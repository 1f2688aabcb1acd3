format: jb-book
root: book/index
parts:
  - caption: Start
    numbered: 1
    chapters:
      - file: book/start/tour
      - file: book/start/learning
      - file: book/start/luck
      - file: book/start/primer
      - file: book/start/registers
      - file: book/start/measuring
      - file: book/start/observables
      - file: book/start/overlaps
      - file: book/start/phases
  - caption: Barcodes
    numbered: 1
    chapters:
      - file: book/barcodes/phase-encoding
      - file: book/barcodes/patterns
      - file: book/barcodes/loader
      - file: book/barcodes/forrelation
      - file: book/barcodes/direct-circuit
      - file: book/barcodes/symmetry
      - file: book/barcodes/two-qnns
      - file: book/barcodes/gradients
      - file: book/barcodes/swap-circuit
      - file: book/barcodes/classical-rivals
      - file: book/barcodes/five-lines
      - file: book/barcodes/queries
      - file: book/barcodes/advantage
  - caption: Graph states and boosting
    numbered: 1
    chapters:
      - file: book/graphs/graph-states
      - file: book/graphs/codes
      - file: book/graphs/nested-graphs
      - file: book/graphs/interference
      - file: book/graphs/encodings
      - file: book/graphs/interference-circuit
      - file: book/graphs/edges
      - file: book/graphs/graph-classifier
      - file: book/graphs/boosting
      - file: book/graphs/boosted-circuits
      - file: book/graphs/fair-comparison
      - file: book/graphs/iris-and-skin
  - caption: Where the papers meet
    numbered: 1
    chapters:
      - file: book/together/kernels
      - file: book/together/five-questions
      - file: book/together/rules
      - file: book/together/bent
      - file: book/together/hidden
  - caption: Practice
    numbered: 1
    chapters:
      - file: book/practice/noise-and-hardware
      - file: book/practice/real-devices
      - file: book/practice/your-own-data
  - caption: Reference
    chapters:
      - file: book/reference/claims
      - file: book/reference/glossary
      - file: book/reference/notation
      - file: book/reference/api
      - file: book/reference/record
      - file: book/reference/performance
      - file: book/reference/course
      - file: book/reference/bibliography
