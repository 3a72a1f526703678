format: jb-book
root: chapters/welcome
parts:
  - caption: Foundations
    numbered: 2
    chapters:
      - file: chapters/01-linear-models
      - file: chapters/02-gradient-descent
      - file: chapters/03-feature-scaling
      - file: chapters/04-stochastic-descent
      - file: chapters/05-logistic-regression
      - file: chapters/06-softmax-regression
      - file: chapters/07-automatic-differentiation
  - caption: Why it works, and when it does not
    numbered: 2
    chapters:
      - file: chapters/08-convergence
      - file: chapters/09-momentum-and-curvature
      - file: chapters/10-non-smooth-costs
      - file: chapters/11-neural-network
      - file: chapters/12-clinic
      - file: chapters/13-your-own-data
  - caption: Training today
    numbered: 2
    chapters:
      - file: chapters/14-deep-networks
      - file: chapters/15-modern-recipe
      - file: chapters/16-batch-size
      - file: chapters/17-which-minimum
      - file: chapters/18-language-model
      - file: chapters/19-network-clinic
  - caption: Reference
    chapters:
      - file: chapters/summary
      - file: chapters/exercises
      - file: chapters/playground
      - file: chapters/run-it
      - file: chapters/notation
      - file: chapters/maths-refresher
      - file: chapters/glossary
      - file: chapters/data
      - file: chapters/api
      - file: chapters/bibliography
