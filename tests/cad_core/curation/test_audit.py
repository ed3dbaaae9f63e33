import cv2

from cad_core.curation.audit import audit
from cad_core.curation.recipe import Recipe
from cad_core.curation.verdicts import KEPT, READING, Reason, Verdict
from tests.support.datasets import breast, create, review_of, write_picture
from tests.support.images import write_dicom


def test_the_paper_s_recipe_raises_the_alarm_and_context_does_not(tmp_path, collection, dataset):
    paper = audit(review_of(create(tmp_path / "paper", collection, Recipe("paper"))))
    assert "padding alone tells lesion from normal with an AUC of 1.00" in paper.alarms[0]
    context = audit(review_of(dataset))
    trivial = [each for each in context.shortcuts if each.alarm_auc < 0.8]
    assert len(trivial) == 4
    assert max(each.auc for each in trivial) < 0.6
    assert (context.duplicates, context.patients_across_splits) == ([], 0)


def test_leaks_across_splits(tmp_path):
    write_dicom(tmp_path / "in" / "a.dcm", breast(1), PatientID="A17")
    write_dicom(tmp_path / "in" / "b.dcm", breast(2), PatientID="A17")
    write_picture(tmp_path / "in" / "c.jpg", cv2.resize(breast(1)[:, ::-1], (600, 900)))
    (tmp_path / "in" / "t.csv").write_text(
        "file,patient,split,label\na.dcm,1,train,normal\nb.dcm,2,test,normal\nc.jpg,3,test,normal"
    )
    report = audit(review_of(create(tmp_path / "set", tmp_path / "in")))
    assert report.patients_across_splits == 1
    assert [[file[-5:] for file in pair] for pair in report.duplicates] == [["a.dcm", "c.jpg"]]
    assert len(report.alarms) == 2


def test_exclusion_rates(dataset):
    review = review_of(dataset)
    classes = enumerate(review.contents.class_of)
    review.decide(
        READING, "A", {r: Verdict(Reason.BLUR) if c == "benign" else KEPT for r, c in classes}
    )
    report = audit(review)
    assert (report.exclusion["benign"], report.exclusion["normal"]) == ((4, 4), (0, 64))
    assert sum(report.exclusion[split][0] for split in report.patches) == 4
    assert sum(own["benign"] for own in report.patches.values()) == 0
