site_name: rcc-causal
site_description: Does X cause Y, and how sure can I be?
# Pages link to each other's files, so that the site also opens from a disk.
use_directory_urls: false
exclude_docs: "*.py"

nav:
  - Start: index.md
  - concepts.md
  - For analysts:
      - "Tutorial: from a CSV to a report": tutorial-analyst.md
      - your-data.md
      - verdicts.md
      - real-tables.md
      - effects.md
      - reports.md
      - graphs.md
      - time.md
      - model-card.md
  - For researchers:
      - "Tutorial: compare your method": tutorial-researcher.md
      - benchmark.md
      - graph-results.md
      - learners.md
      - training.md
      - theory.md
      - cdt.md
  - For engineers:
      - "Tutorial: serve a model that learns": tutorial-engineer.md
      - pipeline.md
      - registry.md
      - serving.md
      - teams.md
      - architecture.md
  - Reference:
      - api.md
      - reference/tables.md
      - reference/pairs.md
      - reference/series.md
      - reference/data.md
      - reference/models.md
      - reference/checks.md
      - reference/extend.md
      - reference/entry.md
      - reference/cdt.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # The theme's own would come from the network.
  features: [content.code.copy, navigation.footer]
extra:
  generator: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as on GitHub.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            show_root_heading: true
            show_source: false
            show_bases: false
            merge_init_into_class: true
            separate_signature: true
            line_length: 72
            # Each class names its public members.
            members: false
            inherited_members: true
