from gdlab.book import pdf


def test_missing_system_packages_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    message = pdf.main()
    assert "apt-get install texlive-xetex latexmk" in message
    assert "fonts-freefont-otf" in message


def test_the_log_is_searched_for_text_in_a_margin_and_lost_characters():
    bad = [
        "Missing character: There is no α in font FreeMono",
        r"Overfull \hbox (34.91272pt too wide) in paragraph at lines 10741--10741",
        r"Overfull \vbox (67.77277pt too high) detected at line 30323",
    ]
    harmless = [
        r"Overfull \hbox (0.81487pt too wide) in paragraph at lines 34744--34744",
        r"Underfull \hbox (badness 10000) in paragraph at lines 5--6",
    ]
    assert pdf.faults("\n".join(harmless + bad + bad)) == bad
