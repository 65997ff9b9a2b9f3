"""Verdicts on real data that scikit-learn ships, beside the known answers."""

from sklearn.datasets import load_diabetes, load_iris

import rcc

NEXT_STEPS = """
Try next:
  source .venv/bin/activate
  rcc-causal predict your.csv --columns A B    judge two columns of your own
  rcc-causal explain your.csv --columns A B --out why.html
  rcc-causal models                            list the registered versions
  rcc-causal ui                                compare runs in MLflow
  rcc-causal serve                             answer over HTTP
  dvc repro                                    retrain after editing params.yaml"""

try:
    model = rcc.load("models:/rcc@champion")
except rcc.InputError:
    print("\nNo model has passed the gates, so the bundled one answers.")
    model = rcc.load()

iris = load_iris(as_frame=True)
species = iris.target.map(dict(enumerate(iris.target_names))).rename("species")
study = load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": "progression"})

for title, cause, effect in (
    ("Irises (Fisher, 1936)", species, iris.data["petal length (cm)"]),
    ("Diabetes, a year after baseline (Efron et al., 2004)", study["bmi"], study["progression"]),
):
    verdict = rcc.infer(cause, effect, model=model)
    outcome = {"forward": "is right", "undecided": "declines"}.get(verdict.verdict, "is wrong")
    print(f"\n{title}\n{verdict}\n  Known: {cause.name} comes first, so the model {outcome} here.")
print(NEXT_STEPS)
