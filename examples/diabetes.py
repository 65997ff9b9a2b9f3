"""A verdict on real data: the diabetes study of Efron et al. (2004), which scikit-learn ships."""

from sklearn.datasets import load_diabetes

import rcc

NEXT_STEPS = """
Try next:
  source .venv/bin/activate
  rcc-causal predict your.csv --columns A B    judge two columns of your own
  rcc-causal models                            list the registered versions
  rcc-causal ui                                compare runs in MLflow
  rcc-causal serve                             answer over HTTP
  dvc repro                                    retrain after editing params.yaml"""

study = load_diabetes(as_frame=True, scaled=False).frame
print("\nDoes body mass index drive the progression of diabetes?\n")
print(rcc.infer(study["bmi"], study["target"].rename("progression"), model="models:/rcc@champion"))
print(NEXT_STEPS)
