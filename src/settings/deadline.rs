//! `--until`: a time of day, as the moment at which it next comes.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

pub fn parse(typed: &str) -> Result<Timestamp, &'static str> {
    let deadline = time_of_day(typed).and_then(|time| next(time, &ZonedDateTime::now()));
    deadline.ok_or("give a time of day, such as 07:00, 7am or 23:30:15")
}

/// As [`parse`] reads it.
pub fn show(deadline: Timestamp) -> String {
    let local = deadline.to_zoned_datetime(TimeZone::system());
    let format = if local.second() == 0 {
        "%H:%M"
    } else {
        "%H:%M:%S"
    };
    local.strftime(format).to_string()
}

/// A bare `7` is refused, since it could be the evening or a number of hours.
fn time_of_day(typed: &str) -> Option<Time> {
    let typed = typed.replace(' ', "");
    let formats = ["%H:%M", "%H:%M:%S", "%I%p", "%I:%M%p", "%I:%M:%S%p"];
    let mut formats = formats.into_iter();
    formats.find_map(|format| Time::strptime(format, &typed).ok())
}

/// By the calendar, so that 07:00 is 07:00 after the clocks have changed.
fn next(time: Time, now: &ZonedDateTime) -> Option<Timestamp> {
    let days = [now.date(), now.date().tomorrow().ok()?];
    let moments = days.into_iter().filter_map(|day| {
        let local = day.at(time.hour(), time.minute(), time.second(), 0);
        local.to_zoned_datetime(now.time_zone().clone()).ok()
    });
    let mut moments = moments.map(|moment| moment.timestamp());
    moments.find(|&moment| moment > now.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_berlin(typed: &str, now: &str) -> Option<String> {
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = now.parse::<Timestamp>().unwrap().to_zoned_datetime(berlin);
        Some(next(time_of_day(typed)?, &now)?.to_string())
    }

    #[test]
    fn a_time_is_read_as_people_type_it() {
        for (typed, meant) in [
            ("07:00", "2026-01-02T06:00:00Z"),
            ("7:00", "2026-01-02T06:00:00Z"),
            ("7am", "2026-01-02T06:00:00Z"),
            ("7:30 PM", "2026-01-01T18:30:00Z"),
            ("12am", "2026-01-01T23:00:00Z"),
            ("13:00:01", "2026-01-01T12:00:01Z"),
            ("13:00", "2026-01-02T12:00:00Z"),
        ] {
            assert_eq!(
                in_berlin(typed, "2026-01-01T12:00:00Z").as_deref(),
                Some(meant),
                "{typed}"
            );
        }
    }

    #[test]
    fn what_is_no_time_of_day_is_refused() {
        for typed in ["7", "8h", "25:00", "13pm", ""] {
            assert_eq!(time_of_day(typed), None, "{typed}");
        }
    }

    #[test]
    fn seven_is_seven_after_the_clocks_have_changed() {
        let spring = in_berlin("07:00", "2026-03-28T22:00:00Z");
        assert_eq!(spring.unwrap(), "2026-03-29T05:00:00Z");
        let autumn = in_berlin("07:00", "2026-10-24T21:00:00Z");
        assert_eq!(autumn.unwrap(), "2026-10-25T06:00:00Z");
    }
}
