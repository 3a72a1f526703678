title: "Downhill: a course on gradient descent"
author: The Downhill authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "build", "dist", "docs", "node_modules", "src", "tests"]

repository:
  # The one setting behind every Colab, Binder and repository button, such as
  # https://github.com/OWNER/NAME. The variable GDLAB_REPOSITORY_URL overrides it.
  url: ""
  branch: HEAD

launch_buttons:
  binderhub_url: https://mybinder.org
  jupyterhub_url: "" # such as https://hub.example.edu, for a second button
  notebook_interface: jupyterlab

execute:
  execute_notebooks: "off" # gdlab.book runs each chapter, once for every format
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

html:
  # The site's address, which downloaded notebooks link to and install from.
  # If empty, it is the GitHub Pages address of the repository.
  baseurl: ""
  extra_footer: "<p>Text and figures under CC BY 4.0; code under the MIT licence.</p>"

latex:
  latex_engine: xelatex
  latex_documents:
    targetname: downhill.tex

sphinx:
  config:
    # Listed in full to leave out sphinx_thebe, whose script throws on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinx_exercise
      - sphinx_proof
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - gdlab.book
    autodoc_member_order: bysource
    autodoc_typehints: none
    html_context: {default_mode: auto}
    latex_elements:
      papersize: a4paper
      extraclassoptions: openany,oneside
      figure_align: H # the text says "below", so a figure stays where it is
      fvset: \fvset{fontsize=\footnotesize} # so that 88 characters fit a line
      makeindex: "" # the glossary serves as the index
      printindex: ""
      tableofcontents: \renewcommand{\contentsname}{Contents}\sphinxtableofcontents
      preamble: \input{downhill-preamble.tex.txt}
    latex_domain_indices: false
    latex_use_xindy: false
    latex_toplevel_sectioning: chapter
    myst_heading_anchors: 3
    napoleon_attr_annotations: false
    napoleon_use_ivar: true
    nb_code_prompt_show: Show the drawing code
    nb_code_prompt_hide: Hide the drawing code
    nb_merge_streams: true
    use_jupyterbook_latex: false
