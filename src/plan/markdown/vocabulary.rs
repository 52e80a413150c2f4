//! What authors call the parts of a plan.

use crate::plan::Mark;
use crate::text;
use crate::text::is_among;

/// What a heading or a label says of the boxes below it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeadingRole {
    /// They say when work is done.
    Criteria,
    /// They may be criteria, or work on tests.
    Checks,
    /// They are the list of what to do.
    Work,
    Other,
}

const CRITERIA: &str = "acceptance-criteria success-criteria exit-criteria completion-criteria \
    done-criteria verification-criteria validation-criteria definition-of-done done-when \
    success-metrics quality-gates self-review akzeptanzkriterien abnahmekriterien \
    erfolgskriterien critères-d-acceptation critères-de-succès criterios-de-aceptación \
    criterios-de-éxito critérios-de-aceitação critérios-de-aceite criteri-di-accettazione \
    kryteria-akceptacji acceptatiecriteria критерии-приемки критерии-приёмки 验收标准 验收条件 成功标准 驗收標準 \
    受け入れ基準 受け入れ条件 受入基準 完了条件 인수-조건 수용-기준 완료-조건";
const CRITERIA_ALONE: &str = "acceptance criteria ac acs dod 验收";
const CHECKS: &str = "verification verify validation testing tests test-plan test-cases checklist \
    testing-strategy deliverables requirements";
const WORK: &str = "tasks subtasks todo todos to-do backlog action-items work-items next-steps \
    implementation-checklist implementation-steps progress";

impl HeadingRole {
    pub fn of(label: &str) -> Self {
        let label = label.split(['(', '（']).next().unwrap_or_default();
        if label.len() > 80 {
            return Self::Other;
        }
        let name = unnumbered_slug(label);
        let is_called = |names: &str| names.split(' ').any(|known| is_nearly(&name, known));
        if is_called(CRITERIA) || is_among(&name, CRITERIA_ALONE) {
            Self::Criteria
        } else if is_called(WORK) {
            Self::Work
        } else if is_called(CHECKS) {
            Self::Checks
        } else {
            Self::Other
        }
    }

    /// This role, inside a part of the plan that has another.
    pub fn below(self, outer: Self) -> Self {
        match (self, outer) {
            (Self::Other, _) | (Self::Checks, Self::Criteria) => outer,
            _ => self,
        }
    }

    pub fn judges(self) -> bool {
        matches!(self, Self::Criteria | Self::Checks)
    }
}

/// A slug without the number that it begins with.
fn unnumbered_slug(words: &str) -> String {
    let slug = text::slug(words);
    slug.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-')
        .into()
}

/// Whether a slug is the known one, or has one word more. A sentence that mentions criteria is no
/// label for them.
fn is_nearly(slug: &str, known: &str) -> bool {
    let before = slug.strip_suffix(known).and_then(|it| it.strip_suffix('-'));
    let after = slug.strip_prefix(known).and_then(|it| it.strip_prefix('-'));
    slug == known || before.or(after).is_some_and(|word| !word.contains('-'))
}

/// What a status that begins like this says.
pub fn status(words: &str) -> Option<Mark> {
    const STATUSES: [(Mark, &str); 4] = [
        (
            Mark::Done,
            "done complete completed finished implemented shipped",
        ),
        (Mark::Blocked, "blocked"),
        (
            Mark::Skipped,
            "skip skipped cancelled canceled dropped deferred removed obsolete superseded n-a \
             not-needed won-t wontfix",
        ),
        (
            Mark::Open,
            "not-started in-progress pending todo to-do open planned wip partial partially",
        ),
    ];
    let slug = text::slug(text::head(words, 80).as_ref()) + "-";
    let begins = |known| {
        slug.strip_prefix(known)
            .is_some_and(|rest| rest.starts_with('-'))
    };
    let &(mark, _) = STATUSES
        .iter()
        .find(|(_, list)| list.split(' ').any(begins))?;
    let is_hedge = |word| is_among(word, "but except not partially or");
    if mark == Mark::Done && slug.split('-').any(is_hedge) {
        return Some(Mark::Open);
    }
    Some(mark)
}

/// Whether the words after a line through a task say where it went.
pub fn gives_reason_to_drop(remark: &str) -> bool {
    const REASONS: &str = "replaced-by- replaced-with- moved-to- merged-into- merged-with- \
        covered-by- covered-in- duplicate-of- no-longer- not-required- not-applicable- \
        out-of-scope-";
    let slug = text::slug(text::head(remark, 80).as_ref()) + "-";
    REASONS.split(' ').any(|reason| slug.starts_with(reason))
}

/// Whether a box makes no sense as a task by itself, like "Commit" or "Write a failing test".
pub fn is_mere_step(title: &str) -> bool {
    const PHRASES: &str = "commit-change commit-the-change write-failing write-a-failing \
        write-the-failing test-that-fails verify-it-fails";
    let slug = text::slug(title);
    let is_commit = slug.rsplit('-').next() == Some("commit") && slug.split('-').count() <= 3;
    is_commit || PHRASES.split(' ').any(|phrase| slug.contains(phrase))
}

/// Whether what stands below a heading tells of work, or of a procedure, and asks for none.
pub fn is_record(heading: &str) -> bool {
    const RECORD: &str =
        "notes log changelog history record example examples usage tutorial troubleshooting";
    text::slug(heading)
        .rsplit('-')
        .next()
        .is_some_and(|word| is_among(word, RECORD))
}

/// Whether a heading names text about the work.
pub fn is_background(heading: &str) -> bool {
    const BACKGROUND: &str = "overview summary context background introduction goal goals \
        non-goals notes references risks open-questions out-of-scope architecture \
        rules conventions assumptions idea the-idea";
    is_named(heading, BACKGROUND)
}

/// Whether the boxes below a heading ask nothing of an agent.
pub fn is_aside(heading: &str) -> bool {
    const ASIDE: &str =
        "open-questions questions non-goals out-of-scope non-goals-out-of-scope risks";
    is_named(heading, ASIDE)
}

/// "Success criteria by phase" does.
pub fn begins_as_criteria(heading: &str) -> bool {
    let name = unnumbered_slug(heading);
    CRITERIA.split(' ').any(|known| name.starts_with(known))
}

/// "Completed" and "Completed work" do, and "Complete the checkout" does not.
pub fn lists_finished_work(heading: &str) -> bool {
    let name = unnumbered_slug(heading);
    let is_finished = |word: &str| is_among(word, "completed done finished shipped");
    name.split('-').count() <= 2 && name.split('-').next().is_some_and(is_finished)
}

/// Whether the numbered headings below this one are the work.
pub fn lists_steps(heading: &str) -> bool {
    const STEPS: &str = "tasks steps implementation-steps implementation-tasks step-by-step-tasks";
    is_named(heading, STEPS)
}

fn is_named(heading: &str, names: &str) -> bool {
    is_among(&unnumbered_slug(heading), names)
}

/// "Future work" and "Phase 4 (optional)" are named so.
/// "Optional chaining" and "Future-proofing" are work.
pub fn is_optional(heading: &str) -> bool {
    let mut parts = heading.split([':', '(', ')', '[', ']', '/', '–', '—']);
    // A hyphen ends a name only after a space.
    let lead = heading.split(['-', '–', '—']).next().unwrap_or_default();
    parts.any(says_optional) || lead.ends_with(' ') && says_optional(lead)
}

fn says_optional(words: &str) -> bool {
    const GENERIC: &str = "and or work tasks items ideas enhancements improvements features extras \
        considerations plans goals steps optional future";
    let name = unnumbered_slug(words);
    let rest = ["optional", "future", "nice-to-haves", "nice-to-have"]
        .iter()
        .find_map(|word| name.strip_prefix(word));
    let is_generic = |word: &str| word.is_empty() || is_among(word, GENERIC);
    rest.is_some_and(|rest| rest.split('-').all(is_generic))
}
