//! Tests `alike exercise`: each student gets a distinct task of equal length, and answers are
//! graded correctly.

use std::collections::HashSet;

use serde_json::Value;

use crate::support::{
    assert_rejected, build_command, run_for_json, run_for_stdout, run_with_stdin,
};

const TOPICS: [&str; 4] = ["kmeans", "kohonen", "art1", "fuzzy-art"];

/// Grades `answers` with `--check`, and returns the exit code and the combined stdout and stderr.
fn check_answers(task: &str, answers: &str) -> (Option<i32>, String) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("answers.md");
    std::fs::write(&path, answers).unwrap();
    let output = run_with_stdin(
        build_command(&format!("{task} --check {}", path.display())),
        "",
    );
    (
        output.status.code(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn students_get_distinct_tasks_with_equal_step_counts() {
    const STUDENT_COUNT: usize = 12;
    for topic in TOPICS {
        let (mut tasks, mut step_counts) = (HashSet::new(), HashSet::new());
        for student in 0..STUDENT_COUNT {
            let task = run_for_json(&format!("exercise -a {topic} --student s{student}"), "");
            let table = task["table"].as_str().unwrap();
            let flags = task["flags"]
                .as_array()
                .unwrap()
                .iter()
                .map(|flag| flag.as_str().unwrap());
            let flags = shlex::try_join(flags).unwrap();
            assert_eq!(
                run_for_json(&format!("fit {flags}"), table)["labels"],
                task["labels"]
            );

            let trace = run_for_json(&format!("trace {flags}"), table);
            let steps = trace.as_array().unwrap();
            let any_step_contains =
                |phrase: &str| steps.iter().any(|step| step.to_string().contains(phrase));
            let is_instructive = match topic {
                "kmeans" => any_step_contains("to a nearer prototype"),
                "kohonen" => !steps[0]["text"]
                    .as_str()
                    .unwrap()
                    .contains(&format!("neuron {} wins", task["labels"][0])),
                _ => any_step_contains("is reset"),
            };
            assert!(is_instructive && !any_step_contains(" tie"), "{task}");
            assert!(
                table.split([',', '\n']).all(|cell| cell.len() <= 4),
                "{table}"
            );
            tasks.insert(table.to_string());
            step_counts.insert(steps.len());
        }
        assert_eq!(
            (tasks.len(), step_counts.len()),
            (STUDENT_COUNT, 1),
            "{topic}"
        );
    }
}

#[test]
fn task_depends_only_on_student_and_seed() {
    let generate_table = |flags: &str| -> Value {
        run_for_json(&format!("exercise -a art1 {flags}"), "")["table"].clone()
    };
    assert_eq!(
        generate_table("--student 'S 17'"),
        generate_table("--student ' s 17 '")
    );
    assert_ne!(
        generate_table("--student 17"),
        generate_table("--student 17 --seed 1")
    );
    assert_rejected(
        &run_with_stdin(build_command("exercise -a som --student 1"), ""),
        "fuzzy-art",
    );
}

#[test]
fn answer_key_passes_and_the_first_wrong_step_is_reported() {
    for topic in TOPICS {
        let task = format!("exercise -a {topic} --student 7");
        let key = run_for_stdout(&format!("{task} --key"), "");
        let (status, feedback) = check_answers(&task, &key);
        assert!(
            status == Some(0) && feedback.contains("steps are right"),
            "{feedback}"
        );

        let (status, feedback) = check_answers(&task, &format!("{key}\n4: 9\n2: 9\n"));
        assert!(
            status == Some(1) && feedback.starts_with("step 2 of"),
            "{feedback}"
        );
        let without_third = String::from_iter(
            key.split_inclusive('\n')
                .filter(|line| !line.starts_with("3. ")),
        );
        let (_, feedback) = check_answers(&task, &without_third);
        assert!(
            feedback.starts_with("step 3 of") && feedback.contains("no answer"),
            "{feedback}"
        );
        let (status, feedback) = check_answers(&task, &run_for_stdout(&task, ""));
        assert!(
            status == Some(2) && feedback.contains("no answer"),
            "{feedback}"
        );
    }
}

#[test]
fn answers_are_accepted_in_common_notations() {
    let task = "exercise -a kmeans --student 1234";
    let key = run_for_stdout(&format!("{task} --key"), "");
    assert!(key.contains("after round 1: 4.2 4.2 4 7.5\n"), "{key}");
    for (line, is_correct) in [
        ("2) (4.2, 4.2) and (4, 7.5)", true),
        ("Step 2: (4,2; 4,2), (4; 7,5)\r", true),
        ("2. 21/5, 21 / 5, 4.00, 15/2.", true),
        ("2: 4.2,4.2,4,7.5", true),
        ("1: 1111122", true),
        ("2: 4.2 4.2 4 7.6", false),
        ("2: 4.2 4.2 4", false),
        ("2: 4.2 4.2 −4 7.5", false),
    ] {
        assert_eq!(
            check_answers(task, &format!("{key}{line}\n")).0 == Some(0),
            is_correct,
            "{line}"
        );
    }
}
