# Measures the papers' theory. `sine` needs the extra `neural`. Then: dvc repro theory
theory: {studies: [bounds, curves, sine]}
