from media_files import write_media
from scripted_judges import ScriptedJudges
from scripted_server import b64

from evalkit.store.run_folder import RunFolder


def test_suite_files_and_calls_send_media(pytester, scripted, monkeypatch):
    ScriptedJudges(monkeypatch)
    own = write_media(pytester.path / "own")
    (own / "seen.speech.yaml").write_text("repeats: 1\ncases:\n- {prompt: Where, image: c.png}\n")
    pytester.makepyfile(
        """
        def test_heard(speech):
            speech.assert_rate("", "London", audio="own/a.wav", history=["Hi", "Hello"], gate="1/1")

        def test_cloned(speech):
            speech.assert_rate("Hi", ref_audio="own/a.wav", gate="1/1")
        """
    )
    ran = pytester.runpytest(f"--speech-endpoint={scripted.url}", "--speech-out=out")
    ran.assert_outcomes(passed=2, errors=1)
    ran.stdout.fnmatch_lines(["*test_cloned*`ref_audio`, which cannot be sent to vllm-omni*"])
    seen, heard = sorted((body["messages"] for body in scripted.bodies), key=len)
    assert seen[0]["content"][0]["image_url"]["url"].endswith(b64((own / "c.png").read_bytes()))
    assert heard[2]["content"][0]["audio_url"]["url"].endswith(b64((own / "a.wav").read_bytes()))
    (folder,) = (file.parent for file in pytester.path.glob("out/**/run.json"))
    assert len(list((RunFolder.open(folder).path / "media").iterdir())) == 2
