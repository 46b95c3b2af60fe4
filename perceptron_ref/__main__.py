"""`python -m perceptron_ref`."""

from perceptron_ref.cli import main

raise SystemExit(main())
