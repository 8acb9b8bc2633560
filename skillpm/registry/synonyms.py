"""Other words for the same thing: short forms, and the English for common Chinese terms."""

import re

_SAME = """
    k8s kubernetes | js javascript | ts typescript | py python | go golang | postgres postgresql
    mongo mongodb | db database | a11y accessibility | i18n internationalization localization
    auth authentication | repo repository | doc documentation | config configuration | perf performance
    vuln vulnerability | docker dockerfile | excel xlsx spreadsheet | word docx | md markdown
    powerpoint pptx ppt | slides presentation | image picture photo | analyze analyse analysis
    optimize optimise | visualize visualise | summarize summarise summary | color colour | license licence
    transcribe transcription | email mail | feishu lark | xiaohongshu xhs rednote | 2fa mfa
"""
# Most skills are described in English only.
_ENGLISH = """
    代码 code | 审查 review | 评审 review | 测试 test | 单元 unit | 调试 debug | 重构 refactor | 部署 deploy
    性能 performance | 优化 optimize | 安全 security | 漏洞 vulnerability | 审计 audit | 监控 monitoring
    日志 log | 架构 architecture | 前端 frontend | 后端 backend | 接口 api | 数据库 database | 数据 data
    分析 analysis | 可视化 visualization | 图表 chart | 流程图 flowchart diagram | 设计 design | 界面 ui
    动画 animation | 网页 web | 网站 website | 浏览器 browser | 自动化 automation | 爬虫 scrape crawl
    搜索 search | 文档 document | 表格 spreadsheet | 幻灯片 slides | 演示 presentation | 笔记 notes
    图片 image | 图像 image | 封面 cover | 漫画 comic | 海报 poster | 视频 video | 音频 audio | 音乐 music
    语音 speech | 字幕 captions | 翻译 translate | 写作 writing | 文章 article | 文案 copywriting
    论文 paper | 文献 literature | 研究 research | 总结 summary | 摘要 summary | 报告 report | 简历 resume
    邮件 email | 日历 calendar | 会议 meeting | 计划 plan | 需求 requirements | 产品 product | 任务 task
    营销 marketing | 广告 ads | 销售 sales | 定价 pricing | 支付 payment | 财务 financial | 合同 contract
    法律 legal | 竞品 competitor | 提示词 prompt | 模型 model | 微调 finetuning | 训练 training | 智能体 agent
    技能 skill | 提交 commit | 生成 generate | 创建 create | 转换 convert | 压缩 compress | 发布 publish
    游戏 game | 容器 container | 登录 login | 认证 authentication | 头脑风暴 brainstorming | 安卓 android
    微信 wechat | 飞书 feishu lark | 小红书 xiaohongshu | 推特 twitter | 微博 weibo | 抖音 douyin tiktok
"""


def _groups(table: str) -> list[list[str]]:
    return [group.split() for group in re.split(r"[|\n]", table) if group.strip()]


_OTHERS = {word: group for group in _groups(_SAME) for word in group}
_TRANSLATIONS = {chinese: english for chinese, *english in _groups(_ENGLISH)}


def synonyms_of(word: str) -> list[str]:
    group = _OTHERS.get(word) or _OTHERS.get(word.removesuffix("s")) or []
    return [other for other in group if other != word]


def translations(text: str) -> tuple[dict[str, list[str]], str]:
    """The known Chinese terms in `text` with their English, and the text without them."""
    found = {}
    for chinese in () if text.isascii() else sorted(_TRANSLATIONS, key=len, reverse=True):
        if chinese in text:
            found[chinese] = _TRANSLATIONS[chinese]
            text = text.replace(chinese, " ")
    return found, text
