//! The one review of a whole plan, and its one round of repair. Reviews that are repeated find
//! something for ever.

#[derive(Clone, Debug, Default, PartialEq)]
pub enum WholeReview {
    #[default]
    Due,
    /// These findings wait for their repair.
    Found(Vec<String>),
    /// A reviewer has yet to say which of these still hold.
    Repaired(Vec<String>),
    /// With the findings that are left to a person.
    Over(Vec<String>),
}

impl WholeReview {
    /// Those that are not known to be dealt with.
    pub fn findings(&self) -> &[String] {
        match self {
            Self::Due => &[],
            Self::Found(findings) | Self::Repaired(findings) | Self::Over(findings) => findings,
        }
    }

    pub fn reviewed(&mut self, findings: &[String]) {
        *self = match self {
            Self::Due if !findings.is_empty() => Self::Found(findings.into()),
            _ => Self::Over(findings.into()),
        };
    }

    pub(super) fn repaired(&mut self) {
        *self = Self::Repaired(self.findings().into());
    }

    /// A task was done. One that the repair has added belongs to the same round.
    pub(super) fn outgrown(&mut self) {
        if matches!(self, Self::Over(_)) {
            *self = Self::Due;
        }
    }

    pub(super) fn given_up(&mut self) {
        *self = Self::Over(self.findings().into());
    }
}
