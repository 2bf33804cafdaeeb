//! Clusters that fit what is dropped on the page.

use crate::{SETTLED, open_page};

#[tokio::test]
async fn a_trace_offers_a_cluster_that_fits_and_so_does_its_card() {
    let (_, page) = open_page().await;
    let scope = format!("{SETTLED} .scope");
    page.drop_file("two.csv", "gpus,submit,duration\n16,0,60\n8,0,60").await;
    page.expect(".banner", "The trace fits on 3 hosts of 8 GPUs.Keep both").await;
    page.expect("[id='policy.placement'], [id='policy.sync']", "pack|hierarchical").await;
    page.press("Use a cluster that fits").await;
    page.expect(&scope, "2 jobs finished on 24 GPUs").await;

    page.fill("[id='cluster.gpus']", "4").await;
    page.expect(&scope, "1 job finished on 12 GPUs").await;
    page.press("Use a cluster that fits").await;
    page.expect(&scope, "2 jobs finished on 24 GPUs").await;
    page.press("Undo").await;
    page.expect(&scope, "1 job finished on 12 GPUs").await;
}

#[tokio::test]
async fn a_list_of_nodes_offers_its_cluster_and_leaves_the_jobs() {
    let (_, page) = open_page().await;
    page.drop_file("two.csv", "gpus,submit,duration\n2,0,60\n2,0,60").await;
    page.expect(".banner", "The trace fits").await;
    let nodes = "sn,cpu_milli,memory_mib,gpu,model\na,64000,262144,2,P100\nb,96000,262144,8,G2";
    page.drop_file("nodes.csv", nodes).await;
    page.expect(".banner", "nodes.csv lists 2 hosts with 10 GPUs.").await;
    page.press("Use this cluster").await;
    page.expect(&format!("{SETTLED} .scope"), "2 jobs finished on 10 GPUs").await;
}
