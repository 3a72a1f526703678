name: Test and publish

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - name: Lint and test
        run: make lint test
        env:
          GDLAB_REQUIRE_BROWSER: "1"
      - name: Install TeX
        run: >-
          sudo apt-get update && sudo apt-get install --yes --no-install-recommends
          texlive-xetex texlive-latex-extra texlive-fonts-recommended
          latexmk fonts-freefont-otf tex-gyre
      - name: Build the PDF and the slides, and then the site that links to them
        run: make pdf slides book
        env:
          GDLAB_REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: github.event_name != 'pull_request' && github.ref_name == github.event.repository.default_branch
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # Colab cannot open a notebook from the site, only from a branch.
  notebooks:
    if: github.event_name != 'pull_request' && github.ref_name == github.event.repository.default_branch
    needs: build
    runs-on: ubuntu-latest
    concurrency: notebooks
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: github-pages
          path: ${{ runner.temp }}/site
      - name: Replace the branch with one commit of the site's notebooks
        run: |
          tar --extract --file "$RUNNER_TEMP/site/artifact.tar" --directory "$RUNNER_TEMP/site"
          git switch --orphan built-notebooks
          cp "$RUNNER_TEMP"/site/notebooks/* .
          git add --all
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Notebooks built from $GITHUB_SHA"
          git push --force origin built-notebooks
