"""Finding out why a fit or a run went wrong.

Read in this order. The files in brackets only measure, and can be skipped at first.

1. ``dispatch``, ``causes`` and ``report``: the way in, the one table, and the answer.
2. A log: ``curve`` and ``experiments``. (``logs`` reads a table's columns.)
3. A watched loop, in ``watching``: ``checks``, which orders them all, and ``wiring``.
   They read a ``loop``. (``watcher``, ``looks`` and ``torch_*`` record it.)
4. A run of ``minimize``, in ``runs``: ``verdict``, which orders the tests in
   ``code_faults``, ``other_aims``, ``networks``, ``landscape`` and ``steps``; then
   ``cures``. They read ``measurements``. (``optimum``, ``probes``, ``operations``,
   ``ingredients`` and ``budget`` take those.)

``layers`` defines the symptoms that 3 and 4 share. ``detectors`` finds faults in a
linear model's data, for 4 and for the estimators' ``fit_warnings``.
"""
