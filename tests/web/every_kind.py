"""A study that asks every kind of question."""

SIGNS = [{"code": "fever", "label": "Fever"}, {"code": "rash", "label": "Rash"}, {"code": "cough", "label": "Cough"}]
PLANS = [{"code": "wait", "label": "Wait and see"}, {"code": "treat", "label": "Treat now"}]
QUESTIONS = [
    {"key": "visit", "kind": "yes_no", "text": "Should they be seen?"},
    {"key": "setting", "kind": "choice", "text": "Where?", "options": ["Home", "Clinic", "Emergency department"]},
    {"key": "signs", "kind": "checklist", "text": "Which signs matter?", "options": SIGNS},
    {"key": "rubric", "kind": "grid", "text": "Rate the note", "options": ["Clear", "Complete"], "scale": [0, 1, 2]},
    {"key": "relevance", "kind": "sentences", "text": "How relevant is each sentence?"},
    {"key": "plans", "kind": "sliders", "text": "How good is each plan?", "options": PLANS},
    {"key": "dose", "kind": "quantity", "text": "What dose?", "unit": "mg"},
    {"key": "due", "kind": "quantity", "text": "When is the review due?", "type": "date"},
    {"key": "advice", "kind": "text", "text": "What would you tell them?"},
]
ANSWERS = {
    "visit": "yes",
    "setting": "Clinic",
    "signs": {"fever": "yes", "rash": "no", "cough": "yes"},
    "rubric": {"Clear": "2", "Complete": "0"},
    "relevance": {"1": "high", "2": "low", "3": "irrelevant"},
    "plans": {"wait": "0", "treat": "100"},
    "dose": "-1.5",
    "due": "N/A",
    "advice": "Rest.\nDrink.",
}
