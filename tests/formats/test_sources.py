import io
import json

import numpy as np
import pytest
import sigmf
from recordings import PARTS, SAMPLES, read, scaled
from scipy.io import wavfile

from mstff.formats import raw


@pytest.mark.parametrize(
    ("name", "part", "offset"),
    [("a.cf32", "<f4", 0), ("é b.CS16", "<i2", 0), ("a.cs8", "i1", 0), ("a.cu8", "u1", 128)],
)
def test_raw_files_with_a_last_sample_cut_short(tmp_path, name, part, offset):
    (tmp_path / name).write_bytes((PARTS + offset).astype(part).tobytes() + b"\1")
    [(_, _, samples)] = read(tmp_path / name, rate_hz=1)
    np.testing.assert_array_equal(samples, scaled(part) + (0.5 + 0.5j) / 128 * bool(offset))


def test_a_pipe_may_split_samples_anywhere():
    class Dribble(io.BytesIO):
        def read1(self, size):
            return super().read1(13)

    chunks = raw.run_of("-", "cf32").read(Dribble(SAMPLES.tobytes()))
    np.testing.assert_array_equal(np.concatenate(list(chunks)).ravel(), PARTS)


@pytest.mark.parametrize("part", ["i2", "i4", "f4"])
def test_wav_gives_its_rate_unless_the_user_does(tmp_path, part):
    wavfile.write(tmp_path / "a.wav", 48000, PARTS.astype(part).reshape(-1, 2))
    [(rate, _, samples)] = read(tmp_path / "a.wav")
    assert (rate, read(tmp_path / "a.wav", rate_hz=5)[0][0]) == (48000, 5)
    np.testing.assert_array_equal(samples, scaled(part))


@pytest.mark.parametrize(
    ("datatype", "part"), [("cf32_le", "<f4"), ("ci16_be", ">i2"), ("cf64_le", "<f8")]
)
@pytest.mark.parametrize("suffix", [".sigmf-meta", ".sigmf-data", ".sigmf"])
def test_sigmf_gives_each_capture_its_tuning(tmp_path, datatype, part, suffix):
    PARTS.astype(part).tofile(tmp_path / "a.b.sigmf-data")
    fields = {"core:datatype": datatype, "core:sample_rate": 2e6}
    recording = sigmf.SigMFFile(data_file=tmp_path / "a.b.sigmf-data", global_info=fields)
    recording.add_capture(0, {"core:frequency": 1e8})
    recording.add_capture(400, {"core:frequency": 2e8})
    recording.tofile(tmp_path / "a.b.sigmf-meta")
    recording.archive(name=tmp_path / "a.b.sigmf")
    first, second = read(tmp_path / f"a.b{suffix}")
    assert (first[:2], second[:2], len(first[2])) == ((2e6, 1e8), (2e6, 2e8), 400)
    np.testing.assert_array_equal(np.append(first[2], second[2]), scaled(part))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_sigmf_metadata_as_editors_save_it(tmp_path, encoding):
    SAMPLES.tofile(tmp_path / "a.sigmf-data")
    metadata = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 5},
        "captures": [],
        "annotations": [],
    }
    (tmp_path / "a.sigmf-meta").write_text(json.dumps(metadata, indent=1), encoding, newline="\r\n")
    np.testing.assert_array_equal(read(tmp_path / "a.sigmf-meta")[0][2], SAMPLES)
