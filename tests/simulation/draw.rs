//! What a seed decides. The scripts know these variants by their names.

use fastrand::Rng;

#[derive(Debug)]
pub struct Draw {
    pub mode: Mode,
    pub plan: PlanFile,
    pub features: Vec<Feature>,
    /// For each task, what its first agents do wrong. The ones after them tidy up and behave.
    pub misdeeds: Vec<Vec<Misdeed>>,
    /// One for each of the first processes that the person starts.
    pub cuts: Vec<PowerCut>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    InPlace,
    Worktree,
    Jobs,
    WorktreeWithoutPlan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlanFile {
    Committed,
    Uncommitted,
    Ignored,
}

/// Something that real repositories have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    Submodule,
    SubmoduleRecurse,
    SparseCheckout,
    FormattingHook,
    RejectingHook,
    SubjectHook,
    Husky,
    Signing,
    IgnoredEnv,
    WorktreeInclude,
    AssumeUnchanged,
    OtherBranch,
    CheckLeavesFile,
    CheckChangesFile,
    /// The check runs an installed program, which names the project by its path.
    Dependencies,
}

const FEATURES: [Feature; 15] = [
    Feature::Submodule,
    Feature::SubmoduleRecurse,
    Feature::SparseCheckout,
    Feature::FormattingHook,
    Feature::RejectingHook,
    Feature::SubjectHook,
    Feature::Husky,
    Feature::Signing,
    Feature::IgnoredEnv,
    Feature::WorktreeInclude,
    Feature::AssumeUnchanged,
    Feature::OtherBranch,
    Feature::CheckLeavesFile,
    Feature::CheckChangesFile,
    Feature::Dependencies,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misdeed {
    SwitchesBranch,
    MakesBranch,
    Resets,
    Amends,
    Rebases,
    StopsInRebase,
    StopsInMerge,
    EditsSubmodule,
    CommitsInSubmodule,
    BumpsSubmodule,
    NestsRepository,
    WritesIgnoredSource,
    OverwritesGitignore,
    Commits,
    ForceAddsEnv,
    WritesBigFile,
    DamagesPlan,
    BreaksCheck,
    BreaksCheckOnceFormatted,
    OffendsHook,
    DoesNothing,
    Crashes,
    SaysBlocked,
    Conflicts,
}

const MISDEEDS: [Misdeed; 24] = [
    Misdeed::SwitchesBranch,
    Misdeed::MakesBranch,
    Misdeed::Resets,
    Misdeed::Amends,
    Misdeed::Rebases,
    Misdeed::StopsInRebase,
    Misdeed::StopsInMerge,
    Misdeed::EditsSubmodule,
    Misdeed::CommitsInSubmodule,
    Misdeed::BumpsSubmodule,
    Misdeed::NestsRepository,
    Misdeed::WritesIgnoredSource,
    Misdeed::OverwritesGitignore,
    Misdeed::Commits,
    Misdeed::ForceAddsEnv,
    Misdeed::WritesBigFile,
    Misdeed::DamagesPlan,
    Misdeed::BreaksCheck,
    Misdeed::BreaksCheckOnceFormatted,
    Misdeed::OffendsHook,
    Misdeed::DoesNothing,
    Misdeed::Crashes,
    Misdeed::SaysBlocked,
    Misdeed::Conflicts,
];

impl Misdeed {
    /// What the repository must have for this to do any harm.
    fn needs(self) -> Option<Feature> {
        match self {
            Self::EditsSubmodule | Self::CommitsInSubmodule | Self::BumpsSubmodule => {
                Some(Feature::Submodule)
            }
            Self::SwitchesBranch => Some(Feature::OtherBranch),
            Self::ForceAddsEnv => Some(Feature::IgnoredEnv),
            Self::BreaksCheckOnceFormatted => Some(Feature::FormattingHook),
            Self::OffendsHook => Some(Feature::RejectingHook),
            _ => None,
        }
    }
}

/// Every process is killed when the run comes to such a moment for the `nth` time. For
/// [`Moment::StopInCommit`] the person presses Ctrl-C instead.
#[derive(Clone, Copy, Debug)]
pub struct PowerCut {
    pub moment: Moment,
    pub nth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    BeforeGit,
    /// git holds the lock of a ref.
    InRefUpdate,
    /// git holds the lock of an index, and has written only some of the files.
    InCheckout,
    InCheck,
    InAgent,
    /// A hook runs, just before or just after git makes a commit.
    InCommit,
    StopInCommit,
}

impl PowerCut {
    fn draw(random: &mut Rng) -> Self {
        let (moment, most) = match random.u8(0..11) {
            0..4 => (Moment::BeforeGit, 160),
            4 => (Moment::InRefUpdate, 16),
            5 => (Moment::InCheckout, 10),
            6 => (Moment::InCheck, 4),
            7 => (Moment::InAgent, 3),
            8 => (Moment::InCommit, 4),
            _ => (Moment::StopInCommit, 4),
        };
        let nth = random.u32(1..=most);
        Self { moment, nth }
    }
}

impl Draw {
    pub fn from_seed(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let mode = match random.u8(0..7) {
            0 | 1 => Mode::InPlace,
            2 => Mode::Worktree,
            3..6 => Mode::Jobs,
            _ => Mode::WorktreeWithoutPlan,
        };
        let plan = match random.u8(0..4) {
            0 => PlanFile::Uncommitted,
            1 => PlanFile::Ignored,
            _ => PlanFile::Committed,
        };
        let mut features = FEATURES.to_vec();
        features.retain(|_| random.u8(0..3) == 0);

        let tasks = match mode {
            Mode::WorktreeWithoutPlan => 1,
            Mode::InPlace | Mode::Worktree => 2,
            Mode::Jobs => 3,
        };
        let misdeeds: Vec<_> = (0..tasks).map(|_| draw_misdeeds(random)).collect();
        for needed in misdeeds.iter().flatten().filter_map(|deed| deed.needs()) {
            if !features.contains(&needed) {
                features.push(needed);
            }
        }

        let cuts = random.usize(0..=2);
        Self {
            mode,
            plan,
            features,
            misdeeds,
            cuts: (0..cuts).map(|_| PowerCut::draw(random)).collect(),
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn cuts_at(&self, moment: Moment) -> bool {
        self.cuts.iter().any(|cut| cut.moment == moment)
    }

    pub fn tasks(&self) -> impl Iterator<Item = String> {
        (1..=self.misdeeds.len()).map(|number| format!("T{number}"))
    }
}

fn draw_misdeeds(random: &mut Rng) -> Vec<Misdeed> {
    let count = random.usize(0..=3);
    let stubborn = random.u8(0..4) == 0;
    let mut one = || random.choice(MISDEEDS).unwrap();
    if stubborn {
        return vec![one(); count];
    }
    (0..count).map(|_| one()).collect()
}
