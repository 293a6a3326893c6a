import type { Prompt } from '../prompts';

const FIND = 'Find the tables with db_catalog.list_tables, and read them with db_catalog.get_table_context.';
const measure = (what: string) => `With db_query.execute_query, ${what}.`;
const REPORT = 'Give the findings with their figures, and the SQL behind each.';

export const DORIS_PROMPTS: readonly Prompt[] = [
  {
    name: 'sales_analysis',
    description: 'Analyse sales over a period.',
    takes: { date_range: 'Such as "last 30 days"', 'product_category?': 'Default: all', 'region?': 'Default: all' },
    steps: [FIND, measure('work out revenue, orders and their trend, by product and region, against the period before'), REPORT],
  },
  {
    name: 'user_behavior_analysis',
    description: 'Analyse what a group of users does.',
    takes: { user_segment: 'Such as "new users"', 'behavior_type?': 'Such as "purchase"', 'time_period?': 'Such as "last week"' },
    steps: [FIND, measure('work out activity, conversion and retention for the segment and for everyone else'), REPORT],
  },
  {
    name: 'performance_optimization',
    description: 'Find and fix what makes the database slow.',
    takes: { focus_area: 'Such as queries or storage', 'table_name?': 'Default: all', 'metrics?': 'The figures that matter' },
    steps: [
      'Find the costliest statements with db_query.list_slow_queries.',
      'Read their plans with db_query.explain_query.',
      'Check sizes and partitions with db_catalog.get_table_size.',
      'Give each cause with its evidence and the smallest fix.',
    ],
  },
  {
    name: 'data_quality_check',
    description: "Check a table's data.",
    takes: { target_table: 'The table', 'quality_dimensions?': 'Such as completeness', 'check_level?': 'How thorough to be' },
    steps: [
      'Read the table with db_catalog.get_table_context.',
      measure('count nulls, duplicates and implausible values'),
      REPORT,
    ],
  },
  {
    name: 'report_generation',
    description: 'Write a business report from the data.',
    takes: { report_type: 'Such as sales', report_period: 'Such as "last quarter"', 'business_unit?': 'Default: all' },
    steps: [FIND, measure('work out the key figures for the period and the one before'), 'Start with a summary.', REPORT],
  },
  {
    name: 'real_time_monitoring',
    description: 'Design a check that watches a figure.',
    takes: { monitoring_target: 'What to watch', 'alert_threshold?': 'When to alert', 'monitoring_frequency?': 'How often' },
    steps: [
      FIND,
      measure('find its present value and its usual range'),
      'Give a cheap query to repeat, and the rule for an alert.',
    ],
  },
];
